/* SPDX-License-Identifier: GPL-2.0 */
unsigned int parse(unsigned int state);
unsigned int digest(unsigned int state);
unsigned int other(unsigned int state);
