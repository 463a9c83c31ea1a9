/** What users and operators read: JSON, messages, metrics and the log. */
@NullMarked
package dev.berth.kubernetes.internal.report;

import org.jspecify.annotations.NullMarked;
