// SPDX-License-Identifier: GPL-2.0
#include "work.h"

unsigned int plugin_work(unsigned int state)
{
	return churn(state, 8);
}
