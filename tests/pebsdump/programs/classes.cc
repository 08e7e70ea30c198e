// SPDX-License-Identifier: GPL-2.0
/* Members behind C++'s base classes, references, containers and smart pointers. */
#include <atomic>
#include <memory>
#include <vector>

#include "truth.h"

namespace shop {
struct Named { long id; };
struct Priced { long price; };
struct Item : Named, Priced { int stock; std::atomic<long> sold; };
}

struct Cart {
	long visits;
	std::unique_ptr<shop::Item> favourite;
	std::vector<shop::Item *> items;

	OPAQUE long total() const
	{
		long sum = favourite->id;

		for (const shop::Item *item : items)
			sum += item->price * item->stock;
		return sum;
	}
};

OPAQUE void sell(shop::Item &item)
{
	item.sold.fetch_add(1);
}

OPAQUE long sum_rows(const std::vector<shop::Item> &rows)
{
	long sum = 0;

	for (const auto &row : rows)
		sum += row.stock;
	return sum;
}

static shop::Item *announce(shop::Item *item)
{
	IS(item->id, "shop::Item id");
	IS(item->price, "shop::Item price");
	IS(item->stock, "shop::Item stock");
	IS(item->sold, "shop::Item sold");
	IS(item->sold, "library");
	return item;
}

int main()
{
	Cart *cart = new Cart();
	auto *rows = new std::vector<shop::Item>(12);

	cart->favourite.reset(announce(new shop::Item()));
	for (auto &row : *rows) {
		announce(&row);
		cart->items.push_back(announce(new shop::Item()));
	}
	for (auto &item : cart->items)
		IS(item, "shop::Item * ");
	IS(cart->favourite, "Cart favourite");
	IS(cart->items, "Cart items");
	IS(cart->visits, "Cart visits");
	IS(cart->favourite, "library");
	IS(cart->items, "library");
	IS(*rows, "library");
	breakpoint();
	for (auto &row : *rows) {
		cart->visits += cart->total();
		sell(row);
		sum_rows(*rows);
	}
	breakpoint();
}
