// SPDX-License-Identifier: GPL-2.0
/* Little but allocation: each thread fills and empties maps of strings. */
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

static void churn(int rounds)
{
	while (rounds--) {
		std::map<int, std::string> map;

		for (int i = 0; i < 1000; i++)
			map[i * 7919 % 1000] = std::string(20 + i % 100, 'x');
	}
}

int main(int argc, char **argv)
{
	std::vector<std::thread> threads(atoi(argv[1]));

	for (auto &thread : threads)
		thread = std::thread(churn, 2000 / threads.size());
	for (auto &thread : threads)
		thread.join();
}
