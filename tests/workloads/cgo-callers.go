// Calls C that spoils the frame pointer, by paths that only their depths tell apart.
package main

/*
volatile long sink;
__attribute__((noinline)) static long spin(long n)
{
	for (long i = 0; i < n; i++) {
		sink += i;
		__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
	}
	return sink;
}
static long again(long n) { return spin(n) + 1; }
*/
import "C"
import "os"

var sink int64

//go:noinline
func call() { sink += int64(C.spin(100000000)) }

//go:noinline
func twin() { call(); sink++ }

//go:noinline
func otherTwin() { call(); sink += 2 }

//go:noinline
func large() {
	var room [40]int64
	room[sink&31] = 1
	call()
	sink += room[sink&15]
}

//go:noinline
func background(done chan bool) {
	large()
	done <- true
}

func main() {
	switch done := make(chan bool); os.Args[1] {
	case "large":
		large()
	case "direct":
		sink += int64(C.again(100000000))
	case "twins":
		twin()
		otherTwin()
	default:
		go background(done)
		<-done
	}
}
