/* Schemes that libiberty lacks, and that only replace characters. Each is as demangle(). */
#pragma once

#include "util/base/strbuf.h"

/* "camlShop__total_271" is "Shop.total_271". */
bool demangle_ocaml(const char *name, bool with_parameters, struct strbuf *out);

/* What a JVMTI agent reports: "Lshop/Cart;total([I)J" is "shop.Cart.total(int[])". */
bool demangle_jvm(const char *name, bool with_parameters, struct strbuf *out);

/* gfortran's "__shop_MOD_total" is shop::total. */
bool demangle_fortran(const char *name, bool with_parameters, struct strbuf *out);
