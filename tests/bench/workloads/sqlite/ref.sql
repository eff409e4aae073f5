-- SPDX-License-Identifier: GPL-2.0
CREATE TABLE settings AS SELECT 230000 AS orders, 21000 AS customers, 104729 AS stride;
