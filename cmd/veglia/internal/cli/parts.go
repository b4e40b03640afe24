package cli

import "github.com/veglia-bot/veglia/core/api"

// partSize bounds the records that the daemon is asked for at once, since it holds its whole answer in memory.
const partSize = 50

// listInParts fetches the newest records of a list, or all of them if limit is zero.
func listInParts[Record any, ID ~uint64](
	job string, limit int, fetch func(api.Listing) ([]Record, error), idOf func(Record) ID,
) ([]Record, error) {
	records, listing := []Record{}, api.Listing{Job: job, Limit: partSize}
	for {
		if limit > 0 {
			listing.Limit = min(partSize, limit-len(records))
		}
		part, err := fetch(listing)
		if listing.Before != 0 && len(part) > 0 && uint64(idOf(part[0])) >= listing.Before {
			// A daemon of an earlier release ignores Before, and would give the first part for ever.
			return fetch(api.Listing{Job: job, Limit: limit})
		}
		records = append(records, part...)
		if err != nil || len(part) < listing.Limit || len(records) == limit {
			return records, err
		}
		listing.Before = uint64(idOf(part[len(part)-1]))
	}
}
