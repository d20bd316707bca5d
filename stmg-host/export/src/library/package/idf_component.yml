version: "1.0.0"
description: "A model trained by STMG, as plain C."
