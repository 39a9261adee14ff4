"""Operations from flat drawings: a half outline, a path, or marks on a face."""
