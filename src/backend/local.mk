include src/backend/ir/local.mk
include src/backend/loop/local.mk
include src/backend/lower/local.mk
include src/backend/pad/local.mk
include src/backend/plan/local.mk
include src/backend/select/local.mk
