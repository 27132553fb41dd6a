#pragma once

#include <string>

namespace clang {
class ASTContext;
}

// The user's part of the syntax tree, as a JSON list of `Node`s with parents before their children.
std::string describeTree(clang::ASTContext &AST);
