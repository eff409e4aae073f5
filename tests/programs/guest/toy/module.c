// SPDX-License-Identifier: GPL-2.0
/* This is the toy kernel's module. Its code needs no relocation. */

unsigned long in_module(unsigned long number)
{
	number = (number ^ number >> 29) * 0x9e3779b97f4a7c15;
	number = (number ^ number >> 27) * 0xbf58476d1ce4e5b9;
	return (number ^ number >> 31) * 0x94d049bb133111eb;
}
