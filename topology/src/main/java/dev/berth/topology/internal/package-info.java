/**
 * Cells as a listener and a ranker on the ledger. For Berth's own modules; it may change in any
 * release.
 */
@NullMarked
package dev.berth.topology.internal;

import org.jspecify.annotations.NullMarked;
