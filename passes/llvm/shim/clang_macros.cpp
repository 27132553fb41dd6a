#include "clang_macros.h"

using namespace clang;

namespace {
// Each kind of file gets back what it last made of a macro, so `#undef` works as anywhere.
class NvccMacros final : public PPCallbacks {
public:
  NvccMacros(Preprocessor &PP, const ClangJob &Job) : PP(PP), Job(Job) {}

  void FileChanged(SourceLocation At, FileChangeReason, SrcMgr::CharacteristicKind Kind, FileID) override {
    StringRef File = PP.getSourceManager().getFilename(At);
    bool IsSystem = Kind != SrcMgr::C_User;
    // clang's own macros and those of the command line stand in no file.
    bool IsUsers = File.empty() ? !IsSystem : Job.IsUsersFile(Job.State, text(File), IsSystem);
    if (IsUsers == std::exchange(InUsersFile, IsUsers))
      return;
    if (Hidden.empty())
      for (const UsersMacro &Macro : ArrayRef(Job.UsersMacros, Job.UsersMacroCount))
        Hidden.emplace_back(PP.getIdentifierInfo(Macro.Name.ref()), define(Macro.Value.ref()));
    for (auto &[Name, Macro] : Hidden) {
      MacroInfo *Shown = std::exchange(Macro, PP.getMacroInfo(Name));
      if (Shown)
        PP.appendDefMacroDirective(Name, Shown, At);
      else if (Macro)
        PP.appendMacroDirective(Name, new (PP.getPreprocessorAllocator()) UndefMacroDirective(At));
    }
  }

  // nvcc reads the preprocessor's output again, so there a macro may stand for a `#pragma`.
  void MacroDefined(const Token &Name, const MacroDirective *Definition) override {
    ArrayRef<Token> Body = Definition->getMacroInfo()->tokens();
    if (!Definition->getMacroInfo()->isObjectLike() || Body.size() < 2 || Body[0].isNot(tok::hash) ||
        PP.getSpelling(Body[1]) != "pragma")
      return;
    std::string Pragma;
    for (const Token &Word : Body.drop_front(2))
      Pragma += (Word.hasLeadingSpace() ? " " : "") + PP.getSpelling(Word);
    Token Operator[] = {token(tok::raw_identifier, "_Pragma"), token(tok::l_paren, "("),
                        token(tok::string_literal, '"' + Lexer::Stringify(Pragma) + '"'), token(tok::r_paren, ")")};
    PP.appendDefMacroDirective(Name.getIdentifierInfo(), macroOf(Operator), Name.getLocation());
  }

private:
  Token token(tok::TokenKind Kind, StringRef Spelling) {
    Token Made;
    Made.startToken();
    Made.setKind(Kind);
    PP.CreateString(Spelling, Made);
    if (Made.is(tok::raw_identifier))
      PP.LookUpIdentifierInfo(Made);
    return Made;
  }

  // A macro's tokens must lie in one buffer, in order, so they are spelt again together.
  MacroInfo *macroOf(MutableArrayRef<Token> Body) {
    std::string Whole;
    for (const Token &Word : Body)
      Whole += PP.getSpelling(Word);
    SourceLocation At = token(tok::unknown, Whole).getLocation();
    MacroInfo *Macro = PP.AllocateMacroInfo(At);
    for (Token &Word : Body) {
      Word.setLocation(At);
      Macro->setDefinitionEndLoc(At);
      At = At.getLocWithOffset(Word.getLength());
    }
    Macro->setTokens(Body, PP.getPreprocessorAllocator());
    Macro->setIsAllowRedefinitionsWithoutWarning(true);
    return Macro;
  }

  MacroInfo *define(StringRef Value) {
    if (Value.empty())
      return nullptr;
    Token Only = token(llvm::isDigit(Value.front()) ? tok::numeric_constant : tok::raw_identifier, Value);
    return macroOf(Only);
  }

  Preprocessor &PP;
  const ClangJob &Job;
  bool InUsersFile = false;
  // What the other kind of file has. Null stands for no definition.
  std::vector<std::pair<IdentifierInfo *, MacroInfo *>> Hidden;
};
} // namespace

std::unique_ptr<PPCallbacks> swapUsersMacros(Preprocessor &PP, const ClangJob &Job) {
  return std::make_unique<NvccMacros>(PP, Job);
}
