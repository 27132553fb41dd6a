#pragma once

#include <string>

namespace clang {
class FunctionDecl;
class VarDecl;
}

std::string describeParameters(const clang::FunctionDecl &Kernel);

// A JSON `Param`, for a variable that the host may set.
std::string describeVariable(const clang::VarDecl &Variable);
