package db

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// maxStatements bounds the plans that each connection holds. Joined writes come in many combinations.
const maxStatements = 400

// statements are a pool's prepared statements.
type statements struct {
	pool *sql.DB

	mu    sync.Mutex
	byKey map[string]*statement
	day   time.Time // on which byKey began
}

type statement struct {
	*sql.Stmt
	inUse sync.WaitGroup
}

func (s *statement) release() { s.inUse.Done() }

// get prepares the query unless it is known under key. The caller releases the statement.
func (s *statements) get(ctx context.Context, key string, query func() string) (*statement, error) {
	if known := s.find(key, nil); known != nil {
		return known, nil
	}
	prepared, err := s.pool.PrepareContext(ctx, query())
	if err != nil {
		return nil, err
	}
	known := s.find(key, &statement{Stmt: prepared})
	if known.Stmt != prepared {
		_ = prepared.Close() // another caller was quicker
	}
	return known, nil
}

// find returns the statement under key. If there is none, it stores and returns fresh.
func (s *statements) find(key string, fresh *statement) *statement {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.byKey[key]
	if known == nil {
		if known = fresh; known == nil {
			return nil
		}
		// Statements with a condition from IDsFrom or TimesFrom are of no use after their day.
		if today := time.Now().Truncate(Day); !s.day.Equal(today) || len(s.byKey) == maxStatements {
			go closeWhenUnused(s.byKey)
			s.byKey, s.day = map[string]*statement{}, today
		}
		s.byKey[key] = known
	}
	known.inUse.Add(1)
	return known
}

func closeWhenUnused(dropped map[string]*statement) {
	for _, stmt := range dropped {
		stmt.inUse.Wait()
		_ = stmt.Close() // a broken connection has lost it anyway
	}
}
