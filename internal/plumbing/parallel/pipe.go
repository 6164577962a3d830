package parallel

// The limits of what waits in a pipe.
const (
	batchCount = 4
	batchItems = 128
	batchBytes = 256 << 10
)

// Pipe runs produce, and passes what it sends to consume, in order, on another goroutine.
// It returns when all of that is consumed. size estimates an item's memory in bytes.
func Pipe[T any](produce func(send func(T)), consume func(T), size func(T) int) {
	free, full, done := make(chan []T, batchCount), make(chan []T, batchCount), make(chan struct{})
	for range batchCount - 1 {
		free <- nil
	}
	go func() {
		defer close(done)
		for batch := range full {
			for _, item := range batch {
				consume(item)
			}
			clear(batch)
			free <- batch[:0]
		}
	}()

	var batch []T
	bytes := 0
	produce(func(item T) {
		batch, bytes = append(batch, item), bytes+size(item)
		if len(batch) == batchItems || bytes > batchBytes {
			full <- batch
			batch, bytes = <-free, 0
		}
	})
	full <- batch
	close(full)
	<-done
}
