package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"handoff/internal/plumbing/text"
)

// NewID takes the next number of now's day and returns an id with it.
//
// An id holds no year, so a day's count goes on where it stopped the year
// before. Ids then never repeat, even when the clock goes back.
func (s *Store) NewID(now time.Time, slug string) (id string, err error) {
	day := now.Format("0102")
	err = s.write(func(tx *sql.Tx) error {
		for {
			var number int
			err := tx.QueryRow(`INSERT INTO counters VALUES (?, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last`, day).Scan(&number)
			if err != nil {
				return err
			}
			id = strings.Join(append([]string{"hd", day, code(number)}, slugWords(slug)...), "-")
			// Files outlive a database that was damaged and moved aside.
			if _, err := os.Lstat(s.Home.Prompt(id)); err != nil {
				return nil //nolint:nilerr // the id is free
			}
		}
	})
	return id, err
}

// AssignID gives a new run its id, unless it has a reserved one, and the fields
// that follow from it.
func (s *Store) AssignID(r *Run, slug string) (err error) {
	if r.ID == "" {
		if r.ID, err = s.NewID(time.Now(), slug); err != nil {
			return err
		}
	}
	r.Task, r.Number, r.UUID = cmp.Or(r.Task, r.ID), Number(r.ID), uuid.NewString()
	return nil
}

// Reserve remembers the backend that an id was taken for.
func (s *Store) Reserve(id, backend string) error {
	_, err := s.db.Exec(`INSERT INTO reservations VALUES (?, ?)`, id, backend)
	return s.explain(err)
}

// ReservedFor returns the backend that an id was taken for, or "".
func (s *Store) ReservedFor(id string) (string, error) {
	backends, err := collect(s, s.db, scanOne[string], `SELECT backend FROM reservations WHERE id = ?`, id)
	return strings.Join(backends, ""), err
}

// Number returns the number of the day in an id: ours, hd-MMDD-CODE[-slug], or
// handoff-cli's, MMDD-xx-CODE-slug. It returns 0 for anything else.
func Number(id string) int {
	parts := strings.Split(id, "-")
	if len(parts) < 3 {
		return 0
	}
	day := parts[0]
	if day == "hd" {
		day = parts[1]
	}
	if _, err := time.Parse("0102", day); err != nil {
		return 0
	}
	number, err := strconv.Atoi(parts[2])
	if err != nil {
		base36, _ := strconv.ParseInt(parts[2], 36, 32)
		number = int(base36) - firstLettered + 100
	}
	if number < 1 || code(number) != parts[2] {
		return 0
	}
	return number
}

// firstLettered is A0, the code of 100, as a number in base 36.
const firstLettered = 10 * 36

// code spells a number as handoff-cli did: 01 to 99, then A0 to ZZ. Past ZZ,
// which is 1035, it is the number itself.
func code(number int) string {
	if number < 100 || number > 1035 {
		return fmt.Sprintf("%02d", number)
	}
	return strings.ToUpper(strconv.FormatInt(int64(number-100+firstLettered), 36))
}

func slugWords(slug string) []string {
	words := strings.FieldsFunc(strings.ToLower(slug), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	words = words[:min(len(words), 3)]
	for i, word := range words {
		words[i] = text.Head(word, 40)
	}
	return words
}
