/** The one record of who holds what. For Berth's own modules; it may change in any release. */
@NullMarked
package dev.berth.core.internal.ledger;

import org.jspecify.annotations.NullMarked;
