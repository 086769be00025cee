// Package assert is the part of testify's API that the tasks use, so that they need no download.
package assert

import (
	"reflect"
	"testing"
)

type Assertions struct{ t *testing.T }

func New(t *testing.T) *Assertions { return &Assertions{t} }

func (a *Assertions) Equal(expected, actual interface{}, _ ...interface{}) bool {
	a.t.Helper()
	equal := reflect.DeepEqual(expected, actual)
	if !equal {
		a.t.Errorf("expected %#v, got %#v", expected, actual)
	}
	return equal
}
