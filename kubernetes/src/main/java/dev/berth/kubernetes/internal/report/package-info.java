/** What the commands and the extender's routes say alike. Not for users. */
@NullMarked
package dev.berth.kubernetes.internal.report;

import org.jspecify.annotations.NullMarked;
