// SPDX-License-Identifier: GPL-2.0

// Members behind Go's pointers, slices, interfaces and results.
package main

import (
	"fmt"
	"runtime"
	"unsafe"
)

const count = 6

type Key struct{ low, high int64 }
type Entry struct {
	id, age int64
	next    *Entry
}
type Table struct {
	size    int64
	rows    []Entry
	links   []*Entry
	first   *Entry
	title   string
	current interface{}
}

var sink int64
var totals Key
var kept []interface{}

// Only the first thread is stepped.
func init() { runtime.LockOSThread() }

// Every byte of *place may be called name, as in truth.h.
func is[T any](place *T, name string) {
	fmt.Printf("truth %x %d %s\n", uintptr(unsafe.Pointer(place)), unsafe.Sizeof(*place), name)
}

func announce(entry *Entry) {
	is(&entry.id, "main.Entry id")
	is(&entry.age, "main.Entry age")
	is(&entry.next, "main.Entry next")
}

// The key arrives in the register in which the entry leaves.
//
//go:noinline
func find(table *Table, key *Key) interface{} {
	sink += key.high
	return table.current
}

//go:noinline
func byInterface(table *Table, key *Key) int64 { return find(table, key).(*Entry).age }

//go:noinline
func both(table *Table, key *Key) (*Key, *Entry) { return key, table.first }

//go:noinline
func bySecondResult(table *Table, key *Key) int64 {
	_, entry := both(table, key)
	return entry.age
}

//go:noinline
func first(table *Table) *Entry { return table.first }

//go:noinline
func byResult(table *Table) int64 { return first(table).id }

//go:noinline
func byIndex(table *Table, i int) int64 {
	totals.low++
	return table.size + table.rows[i].age + table.links[i].id + int64(len(table.title))
}

//go:noinline
func byLoop(table *Table) (sum int64) {
	for entry := table.first; entry != nil; entry = entry.next {
		sum += entry.age
	}
	for i := range table.rows {
		sum += table.rows[i].id
	}
	for _, entry := range table.links {
		sum += entry.age
	}
	return sum
}

func main() {
	table, key := &Table{rows: make([]Entry, count)}, &Key{}
	kept = append(kept, table, key)
	for i := range table.rows {
		table.first = &Entry{next: table.first}
		table.links = append(table.links, table.first)
		announce(table.first)
		announce(&table.rows[i])
	}
	table.current = table.first
	is(&key.low, "main.Key low")
	is(&key.high, "main.Key high")
	is(&totals.low, "main.Key low")
	is(&table.size, "main.Table size")
	is(&table.rows, "main.Table rows")
	is(&table.links, "main.Table links")
	is(&table.first, "main.Table first")
	is(&table.title, "main.Table title")
	is(&table.current, "main.Table current")

	runtime.Breakpoint()
	for i := 0; i < count; i++ {
		sink += byIndex(table, i)
	}
	sink += byInterface(table, key) + bySecondResult(table, key) + byResult(table) + byLoop(table)
	runtime.Breakpoint()
}
