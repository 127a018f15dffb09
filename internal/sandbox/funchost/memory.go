package funchost

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// maxMessage is the most text in a message: 64 KiB once the host has encoded it as base64.
const maxMessage = 48 << 10

// MemoryQueues keeps queues in memory, for one host or several. Its zero value is ready to use.
type MemoryQueues struct {
	mu     sync.Mutex
	queues map[string][]*queued
}

type queued struct {
	Message
	visible time.Time
}

// Send implements Queues.
func (q *MemoryQueues) Send(_ context.Context, queue, text string, now time.Time) error {
	if len(text) > maxMessage {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", len(text), maxMessage)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queues == nil {
		q.queues = map[string][]*queued{}
	}
	q.queues[queue] = append(q.queues[queue], &queued{Message{ID: newGUID(), Text: text, Inserted: now}, now})
	return nil
}

// Receive implements Queues.
func (q *MemoryQueues) Receive(_ context.Context, queue string, now time.Time, hide time.Duration) (*Message, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range q.queues[queue] {
		if !m.visible.After(now) {
			m.visible, m.PopReceipt = now.Add(hide), newGUID()
			m.DequeueCount++
			return new(m.Message), nil
		}
	}
	return nil, nil
}

// Release implements Queues.
func (q *MemoryQueues) Release(_ context.Context, queue string, m Message, now time.Time, after time.Duration) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.IndexFunc(q.queues[queue], m.isLatestDeliveryOf); i >= 0 {
		q.queues[queue][i].visible = now.Add(after)
	}
	return nil
}

// Delete implements Queues.
func (q *MemoryQueues) Delete(_ context.Context, queue string, m Message) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queues[queue] = slices.DeleteFunc(q.queues[queue], m.isLatestDeliveryOf)
	return nil
}

func (m Message) isLatestDeliveryOf(held *queued) bool { return m.PopReceipt == held.PopReceipt }
