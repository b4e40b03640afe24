// Package core holds Veglia's record types and the interfaces that other packages implement. It does no I/O.
//
// Each record has a file that gives its fields and, when it is stored, its table. The JSON names of
// stored records are the store's format: add to them freely, and rename none without a migration.
package core
