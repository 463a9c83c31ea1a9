/** Values and collections that roll back with the ledger. */
@NullMarked
package dev.berth.gang.internal.undo;

import org.jspecify.annotations.NullMarked;
