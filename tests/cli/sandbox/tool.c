/* What the sandbox's tests need and a shell cannot do. Exits 0 if it could. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int reach(void *address, socklen_t size) {
    int own = socket(((struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);
    if (own >= 0 && connect(own, address, size) == 0) return 0;
    perror("socket");
    return 1;
}

int main(int count, char **words) {
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof local;
    const char *job = count > 1 ? words[1] : "";
    if (!strcmp(job, "port")) {
        local.sin_port = htons(atoi(words[2]));
        return reach(&local, size);
    }
    if (!strcmp(job, "own-port")) {
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (bind(server, (void *)&local, size) || listen(server, 1)) return 1;
        return getsockname(server, (void *)&local, &size) || reach(&local, size);
    }
    if (!strcmp(job, "socket-file")) {
        struct sockaddr_un file = {.sun_family = AF_UNIX};
        strncpy(file.sun_path, words[2], sizeof file.sun_path - 1);
        return reach(&file, sizeof file);
    }
    if (!strcmp(job, "rename")) {
        if (rename(words[2], words[3]) == 0) return 0;
        perror("rename");
        return 1;
    }
    if (!strcmp(job, "take-memory")) {
        size_t bytes = (size_t)atoi(words[2]) << 20;
        volatile char *memory = malloc(bytes);
        for (size_t at = 0; at < bytes; at += 4096) memory[at] = 1;
        return sleep(100);
    }
    if (!strcmp(job, "linger")) {
        /* Leaves its parent and its process group, and keeps the output open. */
#ifdef __APPLE__
        /* There, nothing leads to an orphan that has left its session too. */
        if (fork() == 0 && setpgid(0, 0) == 0 && fork() == 0) sleep(300);
#else
        if (fork() == 0 && setsid() > 0 && fork() == 0) sleep(300);
#endif
        return 0;
    }
    return 2;
}
