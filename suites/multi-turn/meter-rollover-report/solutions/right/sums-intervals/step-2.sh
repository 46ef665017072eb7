sed -i 's/+ step;/+ (step < 0 ? step + Number(`1e${dial.length}`) : step);/' usage.js
