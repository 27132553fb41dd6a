//! Infers address spaces. Each pointer's type has a variable, and what C needs to be one type shares one.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
}

impl Space {
    pub const ALL: [Self; 4] = [Self::Private, Self::Global, Self::Local, Self::Constant];

    pub fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Local => "local",
            Self::Constant => "constant",
        }
    }

    fn in_cuda(self) -> &'static str {
        match self {
            Self::Private => "a thread's own",
            Self::Local => "shared",
            other => other.name(),
        }
    }
}

/// A space that may not be known yet. The first four are [`Space::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(pub usize);

impl From<Space> for Var {
    fn from(space: Space) -> Self {
        Self(space as usize)
    }
}

/// What is known of one function's variables.
#[derive(Clone, Debug)]
pub struct Spaces {
    leaders: Vec<usize>,
    /// A leader's candidates, never none.
    allowed: Vec<Vec<Space>>,
}

impl Default for Spaces {
    fn default() -> Self {
        Self {
            leaders: (0..Space::ALL.len()).collect(),
            allowed: Space::ALL.map(|space| vec![space]).into(),
        }
    }
}

impl Spaces {
    pub fn fresh(&mut self, allowed: &[Space]) -> Var {
        self.leaders.push(self.leaders.len());
        self.allowed.push(allowed.to_vec());
        Var(self.leaders.len() - 1)
    }

    pub fn leader(&self, Var(mut var): Var) -> Var {
        while self.leaders[var] != var {
            var = self.leaders[var];
        }
        Var(var)
    }

    pub fn allowed(&self, var: Var) -> &[Space] {
        &self.allowed[self.leader(var).0]
    }

    /// Fails with what a user is to be told.
    pub fn unify(&mut self, one: Var, other: Var) -> Result<(), String> {
        let (Var(one), Var(other)) = (self.leader(one), self.leader(other));
        let (first, second) = (one.min(other), one.max(other));
        let mut both = self.allowed[first].clone();
        both.retain(|space| self.allowed[second].contains(space));
        if both.is_empty() {
            let [first, second] = [first, second].map(|var| {
                let names: Vec<_> = self.allowed[var].iter().map(|it| it.in_cuda()).collect();
                names.join(" or ")
            });
            return Err(format!(
                "a pointer that must point both to {first} and to {second} memory"
            ));
        }
        self.allowed[first] = both;
        self.leaders[second] = first;
        Ok(())
    }

    /// Every variable's space, where a caller has chosen those of some leaders.
    pub fn resolve(&self, leaders: &[Var], chosen: &[Space]) -> Vec<Space> {
        let space = |var| {
            let leader = self.leader(Var(var));
            let given = leaders.iter().position(|&other| other == leader);
            given.map_or(self.allowed[leader.0][0], |index| chosen[index])
        };
        (0..self.leaders.len()).map(space).collect()
    }
}
