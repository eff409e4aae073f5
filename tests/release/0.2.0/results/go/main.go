// SPDX-License-Identifier: GPL-2.0
package main

type shape interface{ area(scale int) int }
type square struct{ side int }
type line struct{}

func (s *square) area(scale int) int { return s.side * s.side % (scale + 1) }
func (l *line) area(scale int) int   { return 0 }

var shapes = []shape{&square{2}, &square{3}, &square{5}, &line{}}

func main() {
	sum := 0
	for i := 0; i < 200000000; i++ {
		sum += shapes[i%3].area(i)
	}
	println(sum)
}
