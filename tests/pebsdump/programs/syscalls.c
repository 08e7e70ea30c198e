// SPDX-License-Identifier: GPL-2.0
/*
 * Work for the kernel.
 *
 *   syscalls files ROUNDS PATH   look at a file, and pass its bytes through a pipe
 *   syscalls tcp ROUNDS          a ping-pong over the loopback, between CPUs 0 and 1
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MESSAGE	64

static long check(long result)
{
	if (result < 0)
		err(1, "a system call failed");
	return result;
}

static void files(int rounds, const char *path)
{
	char bytes[MESSAGE];
	struct stat st;
	int ends[2];

	check(pipe(ends));
	while (rounds--) {
		int fd = check(open(path, O_RDONLY));

		check(fstat(fd, &st));
		check(read(fd, bytes, sizeof(bytes)));
		check(close(fd));
		check(stat(path, &st));
		check(write(ends[1], bytes, sizeof(bytes)));
		check(read(ends[0], bytes, sizeof(bytes)));
		getppid();
	}
}

static void play(int fd, int cpu, int rounds)
{
	char bytes[MESSAGE] = "";
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	check(sched_setaffinity(0, sizeof(set), &set));
	check(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	for (int i = cpu; i < 2 * rounds + cpu; i++)
		check(i % 2 ? read(fd, bytes, sizeof(bytes)) : write(fd, bytes, sizeof(bytes)));
}

static void tcp(int rounds)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int server = check(socket(AF_INET, SOCK_STREAM, 0));
	int client = check(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	check(bind(server, (void *)&address, size));
	check(listen(server, 1));
	check(getsockname(server, (void *)&address, &size));
	check(connect(client, (void *)&address, size));
	if (check(fork()))
		play(client, 0, rounds);
	else
		play(check(accept(server, NULL, NULL)), 1, rounds);
	wait(NULL);
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "files"))
		files(atoi(argv[2]), argv[3]);
	else if (argc == 3 && !strcmp(argv[1], "tcp"))
		tcp(atoi(argv[2]));
	else
		errx(2, "usage: syscalls files ROUNDS PATH | tcp ROUNDS");
	return 0;
}
