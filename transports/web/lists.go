package web

import (
	"strconv"

	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// perPage is the length of a page of a list.
const perPage = 30

// listing is the part of a list that the address asks for, and one more item, which shows whether a page follows.
func (v *visit) listing() api.Listing {
	return api.Listing{
		Job: v.query("job"), Skip: v.number("skip"), Before: uint64(v.number("before")), Limit: perPage + 1,
	}
}

// pageBySkipping makes a page of the items that a listing gave.
func pageBySkipping[T any](v *visit, items []T) screens.List[T] {
	list := screens.List[T]{Items: items[:min(len(items), perPage)], Job: v.query("job")}
	skip := v.number("skip")
	if skip > 0 {
		list.Previous = v.addressWith("skip", strconv.Itoa(max(skip-perPage, 0)))
	}
	if len(items) > perPage {
		list.Next = v.addressWith("skip", strconv.Itoa(skip+perPage))
	}
	return list
}

// pageByNumber is pageBySkipping for a list that goes back from the newest number, and may be long.
func pageByNumber[T any](v *visit, items []T, number func(T) string) screens.List[T] {
	list := screens.List[T]{Items: items[:min(len(items), perPage)], Job: v.query("job")}
	if v.number("before") > 0 {
		list.First = v.addressWith("before", "")
	}
	if len(items) > perPage {
		list.Next = v.addressWith("before", number(items[perPage-1]))
	}
	return list
}
