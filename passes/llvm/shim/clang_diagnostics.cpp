#include "clang_diagnostics.h"

#include "clang/AST/Decl.h"
#include "clang/Basic/AllDiagnostics.h"

using namespace clang;

static StringRef nameOf(unsigned Id) {
  static const std::pair<unsigned, const char *> Names[] = {
#define DIAG(Name, ...) {diag::Name, #Name},
#include "clang/Basic/DiagnosticCommonKinds.inc"
#include "clang/Basic/DiagnosticLexKinds.inc"
#include "clang/Basic/DiagnosticParseKinds.inc"
#include "clang/Basic/DiagnosticSemaKinds.inc"
#undef DIAG
  };
  auto *Found = llvm::lower_bound(Names, Id, [](const auto &Entry, unsigned Id) { return Entry.first < Id; });
  return Found != std::end(Names) && Found->first == Id ? Found->second : "";
}

// Names and tokens as the source spells them. Types and numbers give nothing.
static std::string spell(const Diagnostic &Info, unsigned Index) {
  switch (Info.getArgKind(Index)) {
  case DiagnosticsEngine::ak_std_string:
    return Info.getArgStdStr(Index);
  case DiagnosticsEngine::ak_c_string:
    return StringRef(Info.getArgCStr(Index)).str();
  case DiagnosticsEngine::ak_identifierinfo:
    return Info.getArgIdentifier(Index) ? Info.getArgIdentifier(Index)->getName().str() : "";
  case DiagnosticsEngine::ak_declarationname:
    return DeclarationName::getFromOpaqueInteger(Info.getRawArg(Index)).getAsString();
  case DiagnosticsEngine::ak_tokenkind:
    return StringRef(tok::getPunctuatorSpelling(tok::TokenKind(Info.getRawArg(Index)))).str();
  default:
    return "";
  }
}

void Forwarder::HandleDiagnostic(DiagnosticsEngine::Level Given, const Diagnostic &Info) {
  SmallString<128> Body;
  Info.FormatDiagnostic(Body);
  Level Severity = Given >= DiagnosticsEngine::Error     ? Level::Error
                   : Given == DiagnosticsEngine::Warning ? Level::Warning
                                                         : Level::Note;
  unsigned Id = Info.getID();
  StringRef Category = DiagnosticIDs::getCategoryNameFromID(DiagnosticIDs::getCategoryNumberForDiag(Id));
  Message Said{Severity, text(Category), text(Body), {}, {}, {}, 0, 0};
  if (Info.getLocation().isValid() && Info.hasSourceManager()) {
    const SourceManager &Sources = Info.getSourceManager();
    if (PresumedLoc Place = Sources.getPresumedLoc(Sources.getFileLoc(Info.getLocation())); Place.isValid()) {
      Said.File = text(Place.getFilename());
      Said.Line = Place.getLine();
      Said.Column = Place.getColumn();
    }
  }
  std::vector<std::string> Spellings;
  for (unsigned Index = 0; Index < Info.getNumArgs(); ++Index)
    Spellings.push_back(spell(Info, Index));
  std::vector<Text> Arguments;
  for (const std::string &Spelling : Spellings)
    Arguments.push_back(text(Spelling));

  const FunctionDecl *Function = Host.hostFunction();
  bool IsPreprocessors = Id >= diag::DIAG_START_LEX && Id < diag::DIAG_START_PARSE;
  bool IsMended = Host.absorb(Info, Body);
  if (!Job.Diagnose(Job.State, {Said, text(nameOf(Id)), Arguments.data(), Arguments.size(),
                                Given == DiagnosticsEngine::Fatal, IsPreprocessors, Function != nullptr, IsMended}))
    DiagnosticConsumer::HandleDiagnostic(Given, Info);
  else if (Function && Severity == Level::Error && !IsMended)
    Host.blame(*Function);
}
