// A precision that is an argument: of text that has no end, of numbers, negative, and constant.
// launch: grid=1 block=1
// args: 2
// expect: out = [1]
// prints: [ab] [  abc] [whole]
// prints: 3.14 007 2.500000 1.5

extern "C" __global__ void k(int *out, int two) {
  char letters[3] = {'a', 'b', 'c'};
  printf("[%.*s] [%*.*s] [%.*s]\n", two, letters, 5, two + 1, letters, -two, "whole");
  printf("%.*f %.*d %.*f %.*f\n", two, 3.14159, two + 1, 7, -two, 2.5, 1, 1.5);
  *out = 1;
}
