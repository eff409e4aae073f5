# shellcheck shell=bash disable=SC2034,SC2154 # ../../server.sh shares the variables
# SPDX-License-Identifier: GPL-2.0
# memcached with four threads under client.c. A round is 45,000 requests, none of them pipelined.

server_binary=bin/memcached
# Its background threads work by the clock, so their counts would depend on the speed of the run.
server_command=(-s "$PWD/socket" -t 4 -o "no_lru_maintainer,no_lru_crawler")
server_requests=45000

server__create() { :; }

server__answers() {
	"$server_prefix/bin/client" socket 1
}

# Creates every key.
server__warm() {
	"$server_prefix/bin/client" socket 1000
}

server__load() {
	timeout 600 "$server_prefix/bin/client" socket $(($1 * server_requests / 15))
}

# The compiler inlines the functions of the four commands.
server__calls() { :; }
