// SPDX-License-Identifier: GPL-2.0
unsigned long entry(unsigned long turns);

int main(int argc, char **argv __attribute__((unused)))
{
	unsigned long sum = 0;

	for (int i = 0; i < 10000000 * argc; i++)
		sum += entry(8 + i % 3);
	return sum == 1;
}
