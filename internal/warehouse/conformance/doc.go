// Package conformance holds the one suite that every warehouse must pass, and
// the tests of what is particular to each. They go through the real config
// reader, contract readers, runner and drivers.
package conformance
