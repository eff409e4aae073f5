// SPDX-License-Identifier: GPL-2.0

// Two goroutines allocate, sort and encode for a second.
package main

import (
	"encoding/json"
	"fmt"
	"sort"
	"time"
)

func work(done chan<- bool) {
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
		counts := map[string]int{}
		var numbers []int
		for i := 0; i < 3000; i++ {
			counts[fmt.Sprint("key", i*7919%1000)] += i
			numbers = append(numbers, i*7919%10007)
		}
		sort.Ints(numbers)
		if _, err := json.Marshal([]any{counts, numbers}); err != nil {
			panic(err)
		}
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go work(done)
	go work(done)
	<-done
	<-done
	fmt.Println("ok")
}
