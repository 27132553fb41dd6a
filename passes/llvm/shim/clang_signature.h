#pragma once

#include <string>

namespace clang {
class FunctionDecl;
}

std::string describeParameters(const clang::FunctionDecl &Kernel);
