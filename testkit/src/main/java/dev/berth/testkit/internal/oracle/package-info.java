/** The documented rules once more, from the public API alone, to judge decisions by. */
@NullMarked
package dev.berth.testkit.internal.oracle;

import org.jspecify.annotations.NullMarked;
