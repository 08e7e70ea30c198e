// SPDX-License-Identifier: GPL-2.0
/*
 * Allocates in every way that the heap logger knows, and prints probes: a time,
 * an address, and the function, size and offset that a sample there should get.
 */
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <malloc.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define SITE	extern "C" __attribute((noipa))

struct alignas(128) Wide { char bytes[256]; };

static unsigned long long now()
{
	timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ULL + t.tv_nsec;
}

#define SAY(...) do {						\
	char text[512];							\
									\
	if (write(1, text, snprintf(text, sizeof(text), __VA_ARGS__)) < 0) \
		abort();						\
} while (0)

SITE void probe(const void *block, const char *site, size_t size, size_t offset = 0)
{
	SAY("probe %llu %d %lx %s %zu %zu\n", now(), getpid(), (long)block + offset, site, size,
	    offset);
}

#define HERE(block, size)	probe(block, __func__, size, (size) - 1)
#define GONE(block)		probe(block, "-", 0)

static void print_maps()
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[400];

	while (fgets(line, sizeof(line), maps))
		SAY("map %d %s", getpid(), line);
	fclose(maps);
}

SITE void *xmalloc(size_t size)
{
	return malloc(size) ?: (abort(), nullptr);
}

SITE void family()
{
	void *p;

	HERE(malloc(10), 10);
	HERE(calloc(3, 7), 21);
	HERE(aligned_alloc(64, 128), 128);
	HERE(memalign(64, 70), 70);
	HERE(valloc(80), 80);
	HERE(strdup("four"), 5);
	HERE(xmalloc(33), 33);
	HERE(reallocarray(nullptr, 5, 9), 45);
	if (!posix_memalign(&p, 32, 90))
		HERE(p, 90);
	probe(malloc(10), "-", 0, 10);
}

SITE void objects()
{
	std::vector<long> numbers(100);
	std::string text(500, 'x');
	Wide *wide = new Wide;
	long *one = new long;

	HERE(numbers.data(), 800);
	HERE(text.data(), 501);
	HERE(wide, 256);
	HERE(one, 8);
	HERE(new (std::nothrow) char[40], 40);
	delete wide;
	GONE(wide);
	delete one;
	GONE(one);
}

SITE void *first(size_t size)
{
	void *p = malloc(size);

	HERE(p, size);
	return p;
}

SITE void *second(void *old, size_t size)
{
	void *p = realloc(old, size);

	HERE(p, size);
	return p;
}

SITE void reuse(int rounds)
{
	while (rounds--) {
		void *p = first(48);

		free(p);
		GONE(p);
		free(second(second(nullptr, 48), 3000));
	}
}

SITE void failures(size_t huge)
{
	void *p = first(24);

	if (realloc(p, huge) || errno != ENOMEM)
		abort();
	probe(p, "first", 24);
	try {
		HERE(new char[huge], 0);
	} catch (const std::bad_alloc &) {
		HERE(malloc(9), 9);
	}
}

SITE void mappings()
{
	char *p = (char *)mmap(0, 16384, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap(p + 4096, 4096);
	probe(p, __func__, 16384, 5);
	probe(p, "-", 0, 4096);
	HERE(p, 16384);
	HERE(mremap(p + 8192, 8192, 1 << 20, MREMAP_MAYMOVE), 1 << 20);
	mmap(p, 4096, PROT_READ, MAP_PRIVATE | MAP_FIXED, open("/proc/self/exe", O_RDONLY), 0);
	GONE(p);
}

SITE void threads()
{
	std::vector<std::thread> all;
	void *passed;

	for (int i = 0; i < 4; i++)
		all.emplace_back(reuse, 200);
	for (auto &thread : all)
		thread.join();
	std::thread([&] { passed = first(77); }).join();
	probe(passed, "first", 77);
	free(passed);
	GONE(passed);
}

SITE void processes(char *self)
{
	void *kept = first(55), *dropped = first(66);
	unsigned long long time = now();

	if (!fork()) {
		SAY("fork %llu %d %d\n", time, getpid(), getppid());
		probe(kept, "first", 55);
		free(dropped);
		GONE(dropped);
		reuse(3);
		SAY("exec %llu %d\n", now(), getpid());
		execl(self, self, "few", nullptr);
	}
	wait(nullptr);
	probe(dropped, "first", 66);
}

int main(int argc, char **argv)
{
	const char *what = argv[argc - 1];

	if (!strcmp(what, "quiet")) {
		errno = EDOM;
		for (int i = 0; i < 100000; i++)
			free(xmalloc(i % 200));
		SAY("%d %d\n", errno, open("/dev/null", O_RDONLY));
		return 3;
	}
	print_maps();
	if (!strcmp(what, "churn")) {
		for (int i = 0; i < 1000000; i++)
			free(xmalloc(i % 2000));
		first(8);
		return 0;
	}
	reuse(strcmp(what, "many") ? 3 : 2000);
	if (!strcmp(what, "crash"))
		raise(SIGKILL);
	if (strcmp(what, "all"))
		return 0;
	family();
	objects();
	failures(1UL << 62);
	mappings();
	threads();
	processes(argv[0]);
}
