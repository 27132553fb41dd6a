// What `lower-printf` calls for a precision that is an argument.

typedef __SIZE_TYPE__ size_t;

void *malloc(size_t size);
void __assertfail(const char *message, const char *file, unsigned line, const char *function, size_t char_size);

void __kpipe_check_precision(int precision, int most) {
  if (precision > most)
    __assertfail("a number's `.*` precision is at most 99", "printf", 0, "printf", 1);
}

// The text need not end within `length` characters. A negative length is no limit.
char *__kpipe_prefix(const char *text, int length) {
  size_t size = 0;
  while (text && size < (unsigned)length && text[size])
    size++;
  char *copy = malloc(size + 1);
  if (!copy)
    __assertfail("the heap has room for the text of `%.*s`", "printf", 0, "printf", 1);
  __builtin_memcpy(copy, text, size);
  copy[size] = 0;
  return copy;
}
