// Adds phases in C to goroutines.go.
package main

/*
volatile long c_sink;
__attribute__((noinline)) static void c_leaf(void) { for (int i = 0; i < 100000; i++) c_sink += i; }
static void c_work(void) { c_leaf(); c_sink++; }
static long c_value(long n) { c_leaf(); return n + c_sink; }
*/
import "C"

//go:noinline
func viaC() { C.c_work() }

//go:noinline
func valueFromC() { sink += uint64(C.c_value(1)) }

func init() { phases["c"], phases["value"] = viaC, valueFromC }
