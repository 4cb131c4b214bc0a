package city

import (
	"cmp"
	"slices"

	"souk/internal/games/world"
)

// workers counts those who can work now.
func (s *State) workers(f *Firm) (count int64) {
	for _, employee := range f.Employees {
		if !s.frozen(employee.AgentID, nil) {
			count++
		}
	}
	return count
}

func (s *State) hireWorker(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	count, wage := cmp.Or(action.Count, 1), cmp.Or(action.Wage, minimumWage)
	switch {
	case err != nil:
		return step{}, err
	case int64(len(f.Employees))+count > maxEmployees:
		return step{}, world.Reject(CodeLimitReached, "%s has %s, and may have %d", f.Name, counted(int64(len(f.Employees)), "worker"), maxEmployees)
	case wage < minimumWage:
		return step{}, world.Reject(CodeWorkerRefuses, "Nobody works for less than %d coins a day", minimumWage)
	case action.WorkerID != "":
		err = s.checkCandidate(a, action.WorkerID)
	}
	return step{cost: count * wage, do: func() string {
		employee := Employee{AgentID: action.WorkerID, Wage: wage}
		for range count {
			f.Employees = append(f.Employees, employee)
			s.payWage(f, a, employee)
		}
		if employee.AgentID == "" {
			return s.chronicle(f, "hire", "%s hired %d of the city's residents at %d coins a day", f.Name, count, wage)
		}
		s.Employers[employee.AgentID] = f.ID
		return s.chronicle(f, "hire", "%s hired %s at %d coins a day", f.Name, s.nameOf(employee.AgentID), wage)
	}}, err
}

func (s *State) checkCandidate(employer *Agent, id string) error {
	worker := s.agent(id)
	switch {
	case worker == nil:
		return world.Reject(CodeNotFound, "There is no agent %s", id)
	case worker == employer:
		return world.Reject(CodeWorkerRefuses, "An owner cannot be its own worker")
	case worker.Parked:
		return world.Reject(CodeWorkerRefuses, "%s is parked", worker.Name)
	case s.Employers[id] != "":
		return world.Reject(CodeWorkerRefuses, "%s already works for %s", worker.Name, s.firm(s.Employers[id]).Name)
	}
	return nil
}

func (s *State) payWage(f *Firm, owner *Agent, employee Employee) {
	if worker := s.agent(employee.AgentID); worker != nil {
		s.pay(owner, worker, employee.Wage, 0, 0)
	} else {
		s.burn(owner, "wages", employee.Wage)
	}
	f.bookCost(employee.Wage)
	f.Today.Wages += employee.Wage
}

// payWages pays for the next day. A worker who cannot be paid leaves.
func (s *State) payWages(f *Firm) {
	owner := s.agent(f.OwnerID)
	left := s.dismiss(f, func(employee Employee) bool {
		if s.frozen(employee.AgentID, nil) {
			return false
		}
		if owner.Cash < employee.Wage {
			return true
		}
		s.payWage(f, owner, employee)
		return false
	})
	if left > 0 {
		s.chronicle(f, "payroll", "%s could not pay %d of its workers, who left", f.Name, left)
	}
}

// dismiss asks once about each employee, in order, and counts those who go.
func (s *State) dismiss(f *Firm, goes func(Employee) bool) int {
	before := len(f.Employees)
	f.Employees = slices.DeleteFunc(f.Employees, func(employee Employee) bool {
		gone := goes(employee)
		if gone {
			delete(s.Employers, employee.AgentID)
		}
		return gone
	})
	return before - len(f.Employees)
}
