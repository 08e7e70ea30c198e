// SPDX-License-Identifier: GPL-2.0
/* Members of the objects in the standard containers, and containers as members. */
#include <array>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "truth.h"

#define N	6

struct Point { long x, y; };
struct Body { long mass, speed, age; };
struct Shape {
	virtual long area() const = 0;
	long id;
};
struct Square : Shape {
	long area() const override { return side * side + id; }
	long side;
};

struct World {
	std::vector<Body> bodies;
	std::deque<Body> queue;
	std::list<Body> chain;
	std::map<int, Body> sorted;
	std::unordered_map<int, Body> hashed;
	std::vector<std::unique_ptr<Body>> owned;
	std::shared_ptr<Body> shared;
	std::vector<Shape *> shapes;
	std::array<Point, N> corners;
	std::optional<Point> origin;
	std::string title;
};

OPAQUE long by_index(World &world, int i)
{
	return world.bodies[i].speed + world.bodies.at(i).mass + world.bodies.back().age +
	       world.queue[i].speed;
}

OPAQUE long by_iterator(World &world)
{
	long sum = 0;

	for (auto it = world.bodies.begin(); it != world.bodies.end(); ++it)
		sum += it->mass * (*it).age;
	for (const Body &body : world.chain)
		sum += body.speed;
	for (const auto &entry : world.sorted)
		sum += entry.second.age;
	return sum;
}

OPAQUE long by_pointer(World &world, int i)
{
	return world.owned[i]->mass + world.shared->speed + world.shapes[i]->area() +
	       world.hashed.find(i)->second.mass;
}

OPAQUE long in_place(World &world, int i)
{
	return world.corners[i].y + world.origin->x + world.title.size();
}

static void announce(Body &body)
{
	IS(body.mass, "Body mass");
	IS(body.speed, "Body speed");
	IS(body.age, "Body age");
}

/* gcc and clang spell it differently. */
#define PAIR(member) (IS(entry.member, "std::pair<int const, Body> " #member), \
		      IS(entry.member, "std::pair<const int, Body> " #member))

static void announce(std::pair<const int, Body> &entry)
{
	announce(entry.second);
	IS(entry.first, "int");
	PAIR(first), PAIR(second.mass), PAIR(second.age);
}

#define CONTAINER(member) (IS(world.member, "World " #member), IS(world.member, "library"))

int main()
{
	World &world = *new World{};

	world.shared = std::make_shared<Body>();
	world.origin = Point{};
	world.bodies.resize(N);
	for (int i = 0; i < N; i++) {
		Square *square = new Square();

		announce(world.bodies[i]);
		announce(world.queue.emplace_back());
		announce(world.chain.emplace_back());
		announce(*world.sorted.emplace(i, Body{}).first);
		announce(*world.hashed.emplace(i, Body{}).first);
		announce(*world.owned.emplace_back(new Body()));
		world.shapes.push_back(square);
		IS(*(long *)square, "Shape _vptr.Shape");
		IS(*(long *)square, "Shape _vptr$Shape");
		IS(square->id, "Square id");
		IS(square->side, "Square side");
		IS(world.corners[i].y, "World corners[].y");
		IS(world.corners[i].y, "Point y");
	}
	announce(*world.shared);
	IS(world.origin->x, "World origin.x");
	IS(world.origin->x, "Point x");
	CONTAINER(bodies), CONTAINER(queue), CONTAINER(chain), CONTAINER(sorted);
	CONTAINER(hashed), CONTAINER(owned), CONTAINER(shared), CONTAINER(shapes);
	CONTAINER(title);
	breakpoint();
	for (int i = 0; i < N; i++) {
		by_index(world, i);
		by_pointer(world, i);
		in_place(world, i);
	}
	by_iterator(world);
	breakpoint();
}
