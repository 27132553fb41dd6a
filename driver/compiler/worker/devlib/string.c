// The C library's functions on memory and strings, for IR that calls them by name.

typedef __SIZE_TYPE__ size_t;
typedef unsigned char byte;

void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int value, size_t size) { return __builtin_memset(to, value, size); }
void *mempcpy(void *to, const void *from, size_t size) { return (byte *)memcpy(to, from, size) + size; }
void bzero(void *to, size_t size) { memset(to, 0, size); }

int memcmp(const void *left, const void *right, size_t size) {
  for (const byte *a = left, *b = right; size; size--, a++, b++)
    if (*a != *b)
      return *a - *b;
  return 0;
}

int bcmp(const void *left, const void *right, size_t size) { return memcmp(left, right, size); }

void *memchr(const void *memory, int wanted, size_t size) {
  for (const byte *at = memory; size; size--, at++)
    if (*at == (byte)wanted)
      return (void *)at;
  return 0;
}

size_t strnlen(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length])
    length++;
  return length;
}

size_t strlen(const char *text) { return strnlen(text, -1); }

int strncmp(const char *left, const char *right, size_t most) {
  for (; most; most--, left++, right++)
    if (*left != *right || !*left)
      return (byte)*left - (byte)*right;
  return 0;
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, -1); }
char *strchr(const char *text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }

char *strrchr(const char *text, int wanted) {
  for (size_t end = strlen(text) + 1; end; end--)
    if (text[end - 1] == (char)wanted)
      return (char *)text + end - 1;
  return 0;
}

char *strstr(const char *text, const char *wanted) {
  for (size_t length = strlen(wanted); strncmp(text, wanted, length); text++)
    if (!*text)
      return 0;
  return (char *)text;
}

static size_t span(const char *text, const char *set, int inside) {
  size_t length = 0;
  while (text[length] && (strchr(set, text[length]) != 0) == inside)
    length++;
  return length;
}

size_t strspn(const char *text, const char *set) { return span(text, set, 1); }
size_t strcspn(const char *text, const char *set) { return span(text, set, 0); }

char *stpcpy(char *to, const char *from) { return (char *)mempcpy(to, from, strlen(from) + 1) - 1; }
char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

char *strncpy(char *to, const char *from, size_t size) {
  size_t length = strnlen(from, size);
  memset(mempcpy(to, from, length), 0, size - length);
  return to;
}

char *strncat(char *to, const char *from, size_t most) {
  *(char *)mempcpy(to + strlen(to), from, strnlen(from, most)) = 0;
  return to;
}

char *strcat(char *to, const char *from) { return strncat(to, from, -1); }
