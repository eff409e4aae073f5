// SPDX-License-Identifier: GPL-2.0
/* Only compiled. branchy.prof counts these lines by their offsets. */
void often(int x);
void seldom(int x);
int choose(int x);
int first(int x);
int second(int x);
int dispatch(int (*handler)(int), int x);

int choose(int x)
{
	if (x > 5) {
		often(x);
		return 1;
	}
	seldom(x);
	return 2;
}

int first(int x)
{
	return x + 1;
}

int second(int x)
{
	return x * 7;
}

int dispatch(int (*handler)(int), int x)
{
	return handler(x) + 1;
}
