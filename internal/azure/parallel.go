package azure

import "sync"

// limiter bounds the calls that are under way to one service, over all of its callers.
type limiter chan struct{}

// each does some work for every item, several at once. A failure does not stop the others.
func each[T any](limit limiter, items []T, work func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		limit <- struct{}{}
		group.Go(func() {
			defer func() { <-limit }()
			errs[i] = work(item)
		})
	}
	group.Wait()
	return summarise(errs)
}
