// Calls C that spoils the frame pointer through an interface, by paths of one depth. C calls back.
package main

// long spin(void); long relay(void); void in_thread(void);
import "C"

var sink C.long

type job interface{ run() }
type plain struct{}
type twin struct{}
type nested struct{}

//go:noinline
func call() { sink += C.spin() }

//go:noinline
func (*plain) run() { call(); sink++ }

//go:noinline
func (*twin) run() { call(); sink += 2 }

//go:noinline
func (*nested) run() { sink += C.relay() }

//go:noinline
func count() {
	for i := 0; i < 40000000; i++ {
		sink += C.long(i)
	}
}

//export back
func back() { count(); call() }

func main() {
	for _, each := range []job{&plain{}, &twin{}, &nested{}} {
		each.run()
	}
	C.in_thread()
}
