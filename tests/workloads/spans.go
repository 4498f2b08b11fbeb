// Goroutines whose stacks move, and which share a thread, while a call is in progress.
package main

import (
	"runtime"
	"sync"
	"time"
)

var pages [1 << 20]byte

//go:noinline
func grow(depth int) int {
	var room [256]byte
	if depth == 0 {
		return 0
	}
	room[depth%256] = 1
	return grow(depth-1) + int(room[depth%256])
}

//go:noinline
func touchInside(page int) { pages[page<<13] = 1 }

//go:noinline
func touchOutside(page int) { pages[page<<13] = 1 }

//go:noinline
func request(id int) int {
	total := grow(300)
	time.Sleep(40 * time.Millisecond)
	touchInside(1 + id)
	return total + id
}

func main() {
	runtime.GOMAXPROCS(1)
	var group sync.WaitGroup
	for id := 0; id < 4; id++ {
		group.Add(1)
		go func(id int) {
			request(id)
			group.Done()
		}(id)
	}
	for page := 10; page < 20; page++ {
		time.Sleep(2 * time.Millisecond)
		touchOutside(page)
	}
	group.Wait()
}
