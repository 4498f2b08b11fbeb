// Calls C from below 40 KB of a goroutine's stack.
package main

// __attribute__((noinline)) long spin(void)
// {
// 	volatile long total = 0;
//
// 	for (long i = 0; i < 60000000; i++)
// 		total += i;
// 	return total;
// }
import "C"

var sink int

//go:noinline
func descend(depth int) {
	var room [2048]byte

	room[sink%len(room)] = 1
	if depth == 1 {
		sink += int(C.spin())
	} else {
		descend(depth - 1)
	}
	sink += int(room[depth])
}

func main() { descend(20) }
