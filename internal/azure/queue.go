package azure

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue/queueerror"
)

// Queue is a storage queue whose messages are in base64, as the Functions host expects.
type Queue struct {
	client *azqueue.QueueClient
	name   string
}

// Message is one delivery of a message.
type Message struct {
	ID, Receipt string
	Text        string
	Deliveries  int // counting this one
}

// Queue returns the queue at a URL.
func (c *Connection) Queue(location string) (*Queue, error) {
	address, err := c.storageAddress(location, "queue", "")
	if err != nil {
		return nil, err
	}
	q := &Queue{name: address.name()}
	options := &azqueue.ClientOptions{ClientOptions: c.clientOptions(address.String())}
	if address.emulated {
		key, _ := azqueue.NewSharedKeyCredential(emulatorAccount, emulatorKey) // fails only on bad base64
		q.client, err = azqueue.NewQueueClientWithSharedKeyCredential(address.String(), key, options)
	} else {
		q.client, err = azqueue.NewQueueClient(address.String(), c.credential, options)
	}
	return q, q.explain("opening", err)
}

func (q *Queue) explain(verb string, err error) error {
	return explainAccess(verb+" the queue "+q.name, err, "give this identity the Storage Queue Data Contributor role")
}

// Send adds a message, creating the queue if need be. A lost reply can make it arrive twice.
func (q *Queue) Send(ctx context.Context, text string) error {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	_, err := q.client.EnqueueMessage(ctx, encoded, nil)
	if queueerror.HasCode(err, queueerror.QueueNotFound) {
		if _, err = q.client.Create(ctx, nil); err == nil {
			_, err = q.client.EnqueueMessage(ctx, encoded, nil)
		}
	}
	return q.explain("sending to", err)
}

// Receive takes up to 32 messages. Each is delivered again after a time, unless it is deleted.
func (q *Queue) Receive(ctx context.Context, hidden time.Duration) ([]Message, error) {
	reply, err := q.client.DequeueMessages(ctx, &azqueue.DequeueMessagesOptions{
		NumberOfMessages: new(int32(32)), VisibilityTimeout: new(max(int32(hidden/time.Second), 1)),
	})
	if queueerror.HasCode(err, queueerror.QueueNotFound) {
		return nil, nil
	}
	var messages []Message
	for _, m := range reply.Messages {
		text, err := base64.StdEncoding.DecodeString(value(m.MessageText))
		if err != nil {
			return nil, q.explain("decoding a message from", err)
		}
		messages = append(messages, Message{value(m.MessageID), value(m.PopReceipt), string(text), int(value(m.DequeueCount))})
	}
	return messages, q.explain("receiving from", err)
}

// Delete removes a message that has been dealt with.
func (q *Queue) Delete(ctx context.Context, m Message) error {
	_, err := q.client.DeleteMessage(ctx, m.ID, m.Receipt, nil)
	return q.explain("deleting from", err)
}
