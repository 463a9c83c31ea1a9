/** Whether one pod fits one node and its cards, whatever the plugins say. */
@NullMarked
package dev.berth.core.internal.fit;

import org.jspecify.annotations.NullMarked;
