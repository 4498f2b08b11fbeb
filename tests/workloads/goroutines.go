// Spends its time in each kind of place that a Go program does: named by its one argument.
package main

import (
	"os"
	"sort"
	"sync"
	"time"
)

var (
	sink   uint64
	kept   [][]byte
	phases = map[string]func(){"compute": mid, "deep": func() { recurse(40) }, "clock": clock, "allocate": allocate}
)

func mix(x uint64) uint64 {
	return (x^x>>7)*0x9e3779b97f4a7c15 + x/(x|1) // in mix
}

//go:noinline
func leaf() {
	x := sink
	for i := 0; i < 100000; i++ {
		x = mix(x) // calls mix
	}
	sink = x
}

//go:noinline
func mid() {
	leaf()
	sink++
}

//go:noinline
func recurse(depth int) {
	var room [512]uint64
	if room[sink%512] = sink; depth > 0 {
		recurse(depth - 1)
	} else {
		leaf()
	}
	sink += room[depth]
}

//go:noinline
func clock() {
	for i := 0; i < 1000; i++ {
		sink += uint64(time.Now().UnixNano())
	}
}

//go:noinline
func allocate() {
	kept = nil
	for i := 0; i < 2000; i++ {
		kept = append(kept, make([]byte, 16+i*31%40000))
	}
	sort.Slice(kept, func(a, b int) bool { return len(kept[a]) < len(kept[b]) })
}

//go:noinline
func work(phase func(), done *sync.WaitGroup) {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		phase()
	}
	done.Done()
}

func main() {
	var done sync.WaitGroup
	for _, name := range os.Args[1:] {
		done.Add(1)
		go work(phases[name], &done)
		done.Wait()
	}
}
